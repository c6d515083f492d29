# The config under which the release wrote the fixtures, and under which the tests read them.
# @DISK@ stands for the URL of files/, and @WEB@ for that of a stand-in for the cluster.
LogLevel: debug

Routes:
  events:
    Queue: queues/events
    Action: archive
    Destination: store/events
    Key: "{name|slug}/{$attr.tenant|default:none}/{$sent:yyyy/MM/dd/HHmmss}-{$id}.json"
  orders:
    Queue: queues/orders.fifo
    Action: archive
    Destination: store/orders
    Key: "{customer}/{step}.json"
  files:
    Queue: queues/files
    Action: transfer
    Source: "@DISK@/{file}"
    Destination: store/files
    Key: "{dealer|slug}/{$relative}"

  # No message has the field that these two need.
  failing:
    Queue: queues/failing
    DeadLetterQueue: queues/failing-dead
    Action: archive
    Destination: store/failing
    Key: "{absent}"
  failing-fifo:
    Queue: queues/failing.fifo
    DeadLetterQueue: queues/failing-fifo-dead
    Action: archive
    Destination: store/failing-fifo
    Key: "{absent}"

  logs:
    Queue: queues/logs
    Action: index
    Destination: "@WEB@"
    Index: "cloudfront-{date:yyyy.MM.dd}"
  uploads:
    Action: transfer
    Destination: store/uploads
    Key: "{$name}"
    NonImages: store
    Renditions:
      thumb: { Width: 32, Key: "thumb/{$stem}.webp" }

Sources:
  disk: { Prefix: "@DISK@/" }
  logs: { Prefix: "s3://logs/" }

Gateway:
  Urls: http://127.0.0.1:0
  Clients:
    portal: { Token: the-writers-own-token, Access: write, Routes: [events, orders, files, uploads] }
