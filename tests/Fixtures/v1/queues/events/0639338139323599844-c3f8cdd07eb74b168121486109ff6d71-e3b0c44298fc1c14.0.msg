{"version":1,"id":"c3f8cdd0-7eb7-4b16-8121-486109ff6d71","sent":"2026-12-25T16:45:32.3599844+00:00","attributes":[{"name":"tenant","type":"String","value":"Caf\u00E9 S\u00FCd"},{"name":"other","type":"String","value":"\u00221\u0022"}]}
{
  "name": "Größe 日本語",
  "note": "a \"quote\" 😀"
}