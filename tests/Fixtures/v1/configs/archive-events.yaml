# Keeps every message of a queue in S3, filed by its own fields.
Routes:
  events:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/events
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/events-dead
    Action: archive
    Destination: s3://archive/events
    Key: "{product|token}/{siteKey|token}/{eventName|token}/{eventDateUtc:yyyy/MM/dd/HH|optional}/{messageId|lower}.json"
    StorageClass: STANDARD_IA
