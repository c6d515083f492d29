{"version":1,"id":"9af5d302-7962-4324-b7f8-c25af8ee74d7","sent":"2026-12-25T16:45:32.6314674+00:00","attributes":[]}
{"dealer": "North Motors", "file": "bytes.bin"}