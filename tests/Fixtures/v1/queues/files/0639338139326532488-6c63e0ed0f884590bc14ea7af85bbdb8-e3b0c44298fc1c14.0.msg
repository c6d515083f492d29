{"version":1,"id":"6c63e0ed-0f88-4590-bc14-ea7af85bbdb8","sent":"2026-12-25T16:45:32.6532488+00:00","attributes":[]}
{"dealer": "Café Autos", "file": "album/"}