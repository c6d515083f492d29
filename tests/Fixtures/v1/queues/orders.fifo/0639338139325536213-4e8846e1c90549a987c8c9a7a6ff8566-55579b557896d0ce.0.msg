{"version":1,"id":"4e8846e1-c905-49a9-87c8-c9a7a6ff8566","sent":"2026-12-25T16:45:32.5536213+00:00","group":"anna","attributes":[]}
{"customer": "anna", "step": 4}