{"version":1,"id":"50e4513b-d64f-443c-8279-d2b39ecf236e","sent":"2026-12-25T16:45:32.5351451+00:00","group":"chen","attributes":[]}
{"customer": "chen", "step": 3}