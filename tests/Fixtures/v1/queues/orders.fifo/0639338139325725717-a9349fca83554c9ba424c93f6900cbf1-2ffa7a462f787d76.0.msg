{"version":1,"id":"a9349fca-8355-4c9b-a424-c93f6900cbf1","sent":"2026-12-25T16:45:32.5725717+00:00","group":"bj\u00F6rn","attributes":[]}
{"customer": "björn", "step": 4}