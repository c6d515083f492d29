{"version":1,"id":"3f6e5890-3061-4e62-8b18-ec6dbc10189b","sent":"2026-12-25T16:45:33.1680286+00:00","attributes":[{"name":"tenant","type":"String","value":"north"}]}
{"letter": "plain"}