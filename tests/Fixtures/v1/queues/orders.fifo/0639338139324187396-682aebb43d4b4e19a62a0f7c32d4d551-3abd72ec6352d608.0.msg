{"version":1,"id":"682aebb4-3d4b-4e19-a62a-0f7c32d4d551","sent":"2026-12-25T16:45:32.4187396+00:00","group":"chen","attributes":[]}
{"customer": "chen", "step": 1}