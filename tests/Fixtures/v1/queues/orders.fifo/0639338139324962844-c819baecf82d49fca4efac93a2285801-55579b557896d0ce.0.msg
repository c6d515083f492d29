{"version":1,"id":"c819baec-f82d-49fc-a4ef-ac93a2285801","sent":"2026-12-25T16:45:32.4962844+00:00","group":"anna","attributes":[]}
{"customer": "anna", "step": 3}