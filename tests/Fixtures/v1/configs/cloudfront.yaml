# Indexes the CloudFront logs that a bucket's notifications announce. Install cloudfront-template.json first: see docs/indexing.md.
Routes:
  cdn-logs:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/cdn-logs
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/cdn-logs-dead
    Action: index
    Destination: https://search.example.com:9200
    Index: "cloudfront-{date:yyyy.MM.dd}"
    Columns: [date, time, c-ip, cs-uri-stem, sc-status, cs(User-Agent)]   # default: all
    AwsService: es                                                        # or User and PasswordFile, or ApiKeyFile
Sources:
  logs: { Prefix: "s3://cdn-logs/" }
