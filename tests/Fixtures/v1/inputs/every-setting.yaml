# Every documented setting, and each of its choices. Nothing that it names is contacted.
# No key is committed: secrets/key.pem and secrets/ca.pem are made anew, and Sources__inline-key__PrivateKey holds the first.
Workers: 16
MemoryBudget: 96MiB
ImageMemory: 200MB
PartSize: 6291456
ShutdownGrace: 00:00:30
LogLevel: warn

Routes:
  events:
    Queue: https://sqs.eu-west-1.amazonaws.com/123456789012/events.fifo
    DeadLetterQueue: https://sqs.eu-west-1.amazonaws.com/123456789012/events-dead.fifo
    Action: archive
    Destination: s3://archive/events
    Key: "{$id}.json"
    IfExists: overwrite
    ContentType: "application/{format|default:json}"
    CacheControl: no-store
    Metadata: { tenant: "{$attr.Tenant|default:none}" }
    Tags: { kind: "{kind|token}" }
    StorageClass: STANDARD_IA
    Encryption: sse-kms
    KmsKeyId: alias/archive
    EventKeys: auto
    MaxAttempts: 8
    RetryDelay: 1500ms
    MaxRetryDelay: 1h30m
    VisibilityTimeout: 2m
    PollWait: 20s
  photos:
    Queue: queues/photos
    DeadLetterQueue: queues/photos-dead
    Action: transfer
    Source: "{image.url}"
    Include: ["*.jpg", "raw/**"]
    Exclude: ".*"
    Destination: s3://media
    Key: "{$relative}"
    IfExists: skip
    Encryption: sse-s3
    MaxSize: 50MB
    EventKeys: encoded
    MaxPixels: 50000000
    NonImages: store
    Renditions:
      square: { Key: "square/{$stem}", Width: 200, Height: 200, Fit: cover, Enlarge: true, Format: jpeg, Quality: 70 }
      small: { Key: "small/{$stem}", Width: 320, Fit: inside, Format: webp }
      lossless: { Key: "lossless/{$stem}", Height: 480, Format: png }
      modern: { Key: "modern/{$stem}", Format: avif }
  documents:
    action: TRANSFER
    destination: ./documents
    key: "{$name}"
    EventKeys: raw
    NonImages: fail
    Renditions:
      thumb: { Key: "thumb/{$stem}.webp", Width: 64 }
  logs-by-password: &logs
    Queue: queues/logs-by-password
    Action: index
    Destination: https://search.example.com:9200
    Index: "cloudfront-{date:yyyy.MM.dd.HH}"
    Columns: [date, time, c-ip, cs_user_agent]
    User: worker
    Password: not-a-real-secret
    CaFile: secrets/ca.pem
    Timeout: 90s
    BulkSize: 2MiB
    MaxLogSize: 1GiB
  more-logs:
    <<: *logs
    Queue: queues/more-logs
  logs-by-password-file:
    { Queue: queues/a, Action: index, Destination: "https://search.example.com", Index: logs, User: worker, PasswordFile: secrets/text }
  logs-by-api-key:
    { Queue: queues/b, Action: index, Destination: "https://search.example.com", Index: logs, ApiKey: bm90OnJlYWw= }
  logs-by-api-key-file:
    { Queue: queues/c, Action: index, Destination: "https://search.example.com", Index: logs, ApiKeyFile: secrets/text }
  logs-on-aws:
    { Queue: queues/d, Action: index, Destination: "https://search.example.com", Index: logs, AwsService: es, Region: eu-west-1 }
  logs-serverless:
    { Queue: queues/e, Action: index, Destination: "https://search.example.com", Index: logs, AwsService: aoss }

Sources:
  cdn:
    Prefix: https://cdn.example.com/img/
    MaxConcurrency: 8
    ParallelRanges: 4
    Timeout: 10s
    MinSpeed: 0
    Headers: { X-Team: media }
    HeaderFiles: { X-Api-Key: secrets/text }
    User: worker
    Password: not-a-real-secret
    Proxy: http://proxy.example.com:3128
    CaFile: secrets/ca.pem
    AllowUnknownEnd: true
  partner: { Prefix: "http://partner.example.com/", User: worker, PasswordFile: secrets/text, ProxyFile: secrets/proxy }
  web: { Prefix: "https://", Proxy: none, MinSpeed: 4KiB }
  uploads: { Prefix: "s3://uploads/" }
  share: { Prefix: "file:///mnt/share/" }
  key-file:
    Prefix: sftp://files.example.com/outgoing/
    User: worker
    PrivateKeyFile: secrets/key.pem
    PassphraseFile: secrets/text
    KnownHostsFile: secrets/known_hosts
    MaxConnections: 2
  inline-key:
    Prefix: sftp://files.example.com:2222/outgoing/
    User: worker
    Passphrase: not-a-real-secret
    HostKey:
      - SHA256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
  windows:
    Prefix: smb://nas.example.com/photos/
    User: worker
    Password: not-a-real-secret
    Domain: EXAMPLE
    RequireEncryption: true

Stores:
  inline:
    Buckets: [media, uploads]
    Endpoint: https://s3.example.com
    Region: eu-west-1
    PathStyle: false
    Checksum: md5
    ConditionalWrites: false
    AccessKeyId: not-a-real-id
    SecretAccessKey: not-a-real-secret
    SessionToken: not-a-real-token
    CaFile: secrets/ca.pem
    Timeout: 45s
  from-files:
    Buckets: [archive]
    Checksum: sha256
    AccessKeyIdFile: secrets/text
    SecretAccessKeyFile: secrets/text
    SessionTokenFile: secrets/text
  crc: { Buckets: [crc], Checksum: crc32 }
  automatic: { Buckets: [automatic], Checksum: auto }

Gateway:
  Urls: http://127.0.0.1:8081
  Timeout: 5s
  MinSpeed: 8KiB
  BufferWait: 10s
  MaxConnections: 64
  MaxPresignLifetime: 24h
  Clients:
    portal: { Token: not-a-real-token-0123456789, Access: write, Routes: [documents, photos] }
    viewer: { TokenFile: secrets/text, Access: read, Routes: [documents] }
