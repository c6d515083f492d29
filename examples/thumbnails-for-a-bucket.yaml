# Makes thumbnails of each new photo under originals/, from the bucket's notifications for that prefix.
# To add a size to the photos that are there already, add it below and send {"url": "s3://media/originals/"}.
Routes:
  thumbnails:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/new-originals
    Action: transfer
    Destination: s3://media
    Original: none
    NonImages: store   # with no original to store, other files are passed over
    IfExists: skip     # remove this if a photo may be replaced under its key
    Renditions:
      small: { Width: 320, Height: 320, Fit: cover, Focus: attention, Key: "thumbs/320/{$path}.webp" }
      large: { Width: 2048, Height: 2048, Key: "thumbs/2048/{$path}.jpg" }

Sources:
  originals: { Prefix: "s3://media/originals/" }
