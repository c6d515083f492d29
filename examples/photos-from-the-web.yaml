# Fetches the photo in {"dealer": "North Motors", "caption": "Side view", "image": {"url": "https://…/a.jpg"}}.
Routes:
  photos:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/photos
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/photos-dead
    Action: transfer
    Source: "{image.url}"
    Destination: s3://media
    Key: "{dealer|slug}/{$url|sha256:12}-{$name}"
    Accept: ["image/*"]
    IfExists: skip
    MaxSize: 50MB
    CacheControl: max-age=31536000
    Metadata: { caption: "{caption|default:none}" }

Sources:
  web: { Prefix: "https://", MaxConcurrency: 4 }   # any public host, four reads from each
