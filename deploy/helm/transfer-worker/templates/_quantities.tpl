{{/* Sizes and durations, read as the worker's Quantities class reads them. Each takes (list name text). */}}

{{- define "transfer-worker.bytes" -}}
{{- $text := last . | lower -}}
{{- if not (regexMatch `^[0-9]{1,15}(\.[0-9]{1,6})?\s*([kmgt]i?)?b?$` $text) -}}
  {{- fail (printf "config.%s: '%s' is not a size. Write it like 64MiB, 64MB or 65536." (first .) (last .)) -}}
{{- end -}}
{{- $units := dict "" 1 "k" 1e3 "m" 1e6 "g" 1e9 "t" 1e12 "ki" 1024 "mi" 1048576 "gi" 1073741824 "ti" 1099511627776 -}}
{{- mulf (regexFind "^[0-9.]+" $text) (get $units (regexFind "[kmgt]i?" $text)) | minf 1e18 | int64 -}}
{{- end -}}

{{/* Rounded up to whole seconds. */}}
{{- define "transfer-worker.seconds" -}}
{{- $text := eq (last .) "0" | ternary "0s" (last . | lower) -}}
{{- $part := `[0-9]{1,7}(\.[0-9]{1,3})?\s*(ms|sec|min|s|m|h)\s*` -}}
{{- $seconds := 0.0 -}}
{{- if regexMatch `^(0+\.)?[0-9]{1,2}:[0-5]?[0-9]:[0-5]?[0-9](\.[0-9]{1,7})?$` $text -}}
  {{- range splitList ":" (regexReplaceAll `^0+\.` $text "") -}}
    {{- $seconds = addf (mulf $seconds 60) . -}}
  {{- end -}}
{{- else if regexMatch (printf "^(%s){1,4}$" $part) $text -}}
  {{- $units := dict "ms" 0.001 "s" 1 "sec" 1 "m" 60 "min" 60 "h" 3600 -}}
  {{- range regexFindAll $part $text -1 -}}
    {{- $seconds = addf $seconds (mulf (regexFind "^[0-9.]+" .) (get $units (regexFind "[a-z]+" .))) -}}
  {{- end -}}
{{- else -}}
  {{- fail (printf "config.%s: '%s' is not a duration. Write it like 500ms, 30s, 5m, 1h30m or 00:00:30." (first .) (last .)) -}}
{{- end -}}
{{- ceil $seconds | int64 -}}
{{- end -}}

{{/* Takes (list name text most). */}}
{{- define "transfer-worker.wholeNumber" -}}
{{- $text := index . 1 -}}
{{- $number := float64 $text | int64 -}}
{{- if or (not (regexMatch `^\+?[0-9]+$` $text)) (lt $number 1) (gt $number (last .)) -}}
  {{- fail (printf "config.%s: '%s' is not a whole number from 1 to %d." (first .) $text (last .)) -}}
{{- end -}}
{{- $number -}}
{{- end -}}

{{/* A Kubernetes quantity, in which 128M, 128Mi and 128m all differ. */}}
{{- define "transfer-worker.quantityBytes" -}}
{{- $text := include "transfer-worker.text" (last .) -}}
{{- $number := regexFind `^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?` $text -}}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := get $units (trimPrefix $number $text) -}}
{{- if not (and $number $unit) -}}
  {{- fail (printf "%s: '%s' is not a Kubernetes quantity. Write it like 256Mi or 1Gi." (first .) $text) -}}
{{- end -}}
{{- mulf $number $unit | minf 1e18 | int64 -}}
{{- end -}}

{{/* Takes a value. Helm holds numbers as floats, and would print 67108864 as 6.7108864e+07. */}}
{{- define "transfer-worker.text" -}}
{{- if kindIs "string" . -}}{{ trim . }}{{- else if not (kindIs "invalid" .) -}}{{ toJson . }}{{- end -}}
{{- end -}}
