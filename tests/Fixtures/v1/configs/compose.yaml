Routes:
  events:
    Queue: http://sqs:9324/000000000000/events
    DeadLetterQueue: http://sqs:9324/000000000000/events-dead
    Action: archive
    Destination: s3://playground/events
    Key: "{$sent:yyyy/MM/dd}/{$id}.json"
  files:
    Queue: http://sqs:9324/000000000000/files
    DeadLetterQueue: http://sqs:9324/000000000000/files-dead
    Action: transfer
    Destination: s3://playground/files
    Key: "{$path}"
Sources:
  web: { Prefix: "https://" }
