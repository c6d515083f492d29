{"version":1,"id":"6f81cbab-6876-48d2-92a4-0aa3580a16ab","sent":"2026-12-25T16:45:32.3993999+00:00","group":"bj\u00F6rn","attributes":[]}
{"customer": "björn", "step": 1}