# Keeps every message of a queue in S3: an object a minute for each product, in partitions that Athena and DuckDB read.
Routes:
  events:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/events
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/events-dead
    Action: archive
    Destination: s3://archive/events
    Key: "product={product|token}/dt={$sent:yyyy-MM-dd}/{$batch}.jsonl.gz"
    Batch: { MaxSize: 16MiB, MaxAge: 60s, Line: envelope }   # the envelope's id lets a query drop duplicates
