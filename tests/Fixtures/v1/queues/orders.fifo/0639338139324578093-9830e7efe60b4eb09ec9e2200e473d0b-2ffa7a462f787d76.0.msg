{"version":1,"id":"9830e7ef-e60b-4eb0-9ec9-e2200e473d0b","sent":"2026-12-25T16:45:32.4578093+00:00","group":"bj\u00F6rn","attributes":[]}
{"customer": "björn", "step": 2}