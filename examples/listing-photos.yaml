# Stores every photo of {"type": "listing", "listingId": "A1", "images": [{"url": "https://…/a.jpg"}, …]} with a thumbnail,
# and tells the listings service. The message may come through SNS.
Routes:
  photos:
    Queue: &listings https://sqs.eu-west-1.amazonaws.com/123456789012/listings
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/listings-dead
    When: { type: [listing, relisting] }
    Action: transfer
    ForEach: images
    Destination: s3://media
    Key: "{listingId}/{$index}-{$url|sha256:12}.{$ext|default:jpg}"
    Renditions:
      thumb: { Width: 320, Key: "{listingId}/thumb/{$index}-{$url|sha256:12}.webp" }
    Notify:
      Queue: &done https://sqs.eu-west-1.amazonaws.com/123456789012/listings-done
      Fields: { listing: "{listingId}" }

  noise:
    Queue: *listings
    When: { type: heartbeat }
    Action: drop

  # Without this route, your service reads the events from their queue.
  hook:
    Queue: *done
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/listings-done-dead
    Action: webhook
    Destination: https://app.example.com/hooks/media
    Secret: whsec_cmVwbGFjZSB0aGlzIHdpdGggeW91ciBvd24gc2VjcmV0   # make your own, and use SecretFile

Sources:
  cdn: { Prefix: "https://cdn.example.com/" }
