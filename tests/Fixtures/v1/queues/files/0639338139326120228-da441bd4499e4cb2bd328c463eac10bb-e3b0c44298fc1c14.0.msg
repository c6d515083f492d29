{"version":1,"id":"da441bd4-499e-4cb2-bd32-8c463eac10bb","sent":"2026-12-25T16:45:32.6120228+00:00","attributes":[]}
{"dealer": "North Motors", "file": "price list.csv"}