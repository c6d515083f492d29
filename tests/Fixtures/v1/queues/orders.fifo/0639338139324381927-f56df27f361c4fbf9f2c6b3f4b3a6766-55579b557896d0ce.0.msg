{"version":1,"id":"f56df27f-361c-4fbf-9f2c-6b3f4b3a6766","sent":"2026-12-25T16:45:32.4381927+00:00","group":"anna","attributes":[]}
{"customer": "anna", "step": 2}