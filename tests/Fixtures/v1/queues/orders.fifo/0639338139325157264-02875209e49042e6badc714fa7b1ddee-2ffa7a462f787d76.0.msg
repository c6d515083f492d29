{"version":1,"id":"02875209-e490-42e6-badc-714fa7b1ddee","sent":"2026-12-25T16:45:32.5157264+00:00","group":"bj\u00F6rn","attributes":[]}
{"customer": "björn", "step": 3}