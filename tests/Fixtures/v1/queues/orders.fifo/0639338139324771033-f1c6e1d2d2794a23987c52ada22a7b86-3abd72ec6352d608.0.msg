{"version":1,"id":"f1c6e1d2-d279-4a23-987c-52ada22a7b86","sent":"2026-12-25T16:45:32.4771033+00:00","group":"chen","attributes":[]}
{"customer": "chen", "step": 2}