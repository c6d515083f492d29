{"version":1,"id":"240b8145-102a-4704-b869-a63b6e022e53","sent":"2026-12-25T16:45:32.3379216+00:00","attributes":[]}
{"name": "Plain"}