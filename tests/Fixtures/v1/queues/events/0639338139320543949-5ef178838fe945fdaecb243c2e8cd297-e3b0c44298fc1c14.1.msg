{"version":1,"id":"5ef17883-8fe9-45fd-aecb-243c2e8cd297","sent":"2026-12-25T16:45:32.0543949+00:00","attributes":[{"name":"tenant","type":"String","value":"north"}]}
{"name": "Returned"}