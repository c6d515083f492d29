{"version":1,"id":"fc2ef725-7d98-4486-aaaa-c74bf2070a2e","sent":"2026-12-25T16:45:32.5932198+00:00","group":"chen","attributes":[]}
{"customer": "chen", "step": 4}