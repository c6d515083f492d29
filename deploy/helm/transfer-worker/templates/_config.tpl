{{/* What the chart reads from the worker's config. Defaults and ranges are those of the worker's Settings class. */}}

{{/* Takes (list group name), and gives the setting as text. Names work in any letter case. */}}
{{- define "transfer-worker.setting" -}}
{{- if kindIs "map" (first .) -}}
  {{- range $name, $value := first . -}}
    {{- if eq (lower $name) (lower (last $)) -}}{{ include "transfer-worker.text" $value }}{{- end -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- define "transfer-worker.workers" -}}
{{- $text := include "transfer-worker.setting" (list .Values.config "Workers") | default "32" -}}
{{- $workers := float64 $text | int64 -}}
{{- if or (not (regexMatch `^\+?[0-9]+$` $text)) (lt $workers 1) (gt $workers 1024) -}}
  {{- fail (printf "config.Workers: '%s' is not a whole number from 1 to 1024." $text) -}}
{{- end -}}
{{- $workers -}}
{{- end -}}

{{- define "transfer-worker.memoryBudget" -}}
{{- $budgetText := include "transfer-worker.setting" (list .Values.config "MemoryBudget") | default "64MiB" -}}
{{- $partText := include "transfer-worker.setting" (list .Values.config "PartSize") | default "8MiB" -}}
{{- $budget := include "transfer-worker.bytes" (list "MemoryBudget" $budgetText) | int64 -}}
{{- $part := include "transfer-worker.bytes" (list "PartSize" $partText) | int64 -}}
{{- if or (lt $part 5242880) (gt $part 5368709120) -}}
  {{- fail (printf "config.PartSize: %s is outside the range from 5MiB to 5GiB." $partText) -}}
{{- else if gt $budget 1099511627776 -}}
  {{- fail (printf "config.MemoryBudget: %s is over the most, 1TiB." $budgetText) -}}
{{- else if lt $budget (mul 2 $part) -}}
  {{- fail (printf "config.MemoryBudget: %s is less than twice PartSize (%s). Raise it, or lower PartSize." $budgetText $partText) -}}
{{- end -}}
{{- $budget -}}
{{- end -}}

{{/* The process ends at most 9 s after ShutdownGrace. The other 6 s are to spare. */}}
{{- define "transfer-worker.terminationGracePeriod" -}}
{{- $text := include "transfer-worker.setting" (list .Values.config "ShutdownGrace") | default "20s" -}}
{{- $seconds := include "transfer-worker.seconds" (list "ShutdownGrace" $text) | int64 -}}
{{- if gt $seconds 43200 -}}
  {{- fail (printf "config.ShutdownGrace: %s is over the most, 12h." $text) -}}
{{- end -}}
{{- add $seconds 9 6 -}}
{{- end -}}

{{/* A JSON object: each route's Queue, by the route's name. */}}
{{- define "transfer-worker.queues" -}}
{{- $queues := dict -}}
{{- range $name, $routes := .Values.config -}}
  {{- if and (eq (lower $name) "routes") (kindIs "map" $routes) -}}
    {{- range $route, $settings := $routes -}}
      {{- $_ := set $queues $route (include "transfer-worker.setting" (list $settings "Queue")) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $queues -}}
{{- end -}}

{{/* Takes (list $ name), and gives the variable's value if env spells it out. */}}
{{- define "transfer-worker.variable" -}}
{{- $value := "" -}}
{{- range (first .).Values.env -}}
  {{- if eq .name (last $) -}}{{- $value = .value | default "" -}}{{- end -}}
{{- end -}}
{{- trim $value -}}
{{- end -}}
