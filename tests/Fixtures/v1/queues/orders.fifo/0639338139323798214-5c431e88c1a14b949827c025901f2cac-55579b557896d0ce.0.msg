{"version":1,"id":"5c431e88-c1a1-4b94-9827-c025901f2cac","sent":"2026-12-25T16:45:32.3798214+00:00","group":"anna","attributes":[]}
{"customer": "anna", "step": 1}