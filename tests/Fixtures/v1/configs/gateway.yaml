# Files are pushed in and read back over HTTP. Replace the token, or use TokenFile. See docs/gateway.md.
Routes:
  documents:
    Action: transfer
    Destination: ./documents           # or s3://bucket/prefix
    Key: "{customer|slug}/{$name}"     # names the files of a form; a PUT gives its own key
    MaxSize: 500MB
Gateway:
  Urls: http://127.0.0.1:8081
  Clients:
    portal: { Token: replace-with-your-own-token, Access: write, Routes: [documents] }
