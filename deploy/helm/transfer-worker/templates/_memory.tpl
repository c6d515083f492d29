{{/* The least memory limit for this config, in MiB: the process's peak, and a tenth more (16 MiB at least). */}}
{{- define "transfer-worker.memoryLimitMiB" -}}
{{- $mebibyte := 1048576 -}}
{{- $buffers := include "transfer-worker.memoryBudget" . -}}
{{- $runtime := mul 48 $mebibyte -}}
{{- $moreWorkers := sub (include "transfer-worker.workers" .) 32 | max 0 | mul 262144 -}}
{{- $peak := add $buffers $runtime $moreWorkers -}}
{{- if include "transfer-worker.hasGateway" . -}}
  {{- $moreConnections := sub (include "transfer-worker.maxConnections" .) 256 | max 0 | mul 262144 -}}
  {{- $peak = add $peak (mul 16 $mebibyte) $moreConnections -}}
{{- end -}}
{{- with include "transfer-worker.imageMemory" . -}}
  {{- $libvips := mul 32 $mebibyte -}}
  {{- $peak = add $peak . $libvips -}}
{{- end -}}
{{- $headroom := div $peak 10 | max (mul 16 $mebibyte) -}}
{{- div (add $peak $headroom (sub $mebibyte 1)) $mebibyte -}}
{{- end -}}

{{/* The request defaults to the limit, so that a node short of memory evicts other pods first. */}}
{{- define "transfer-worker.resources" -}}
{{- $resources := .Values.resources | default dict | deepCopy -}}
{{- $limits := $resources.limits | default dict -}}
{{- $requests := $resources.requests | default dict -}}
{{- $leastMiB := include "transfer-worker.memoryLimitMiB" . -}}
{{- $least := mul $leastMiB 1048576 -}}
{{- $limit := printf "%sMi" $leastMiB -}}
{{- if not (kindIs "invalid" $limits.memory) -}}
  {{- if lt (include "transfer-worker.quantityBytes" (list "resources.limits.memory" $limits.memory) | int64) $least -}}
    {{- fail (printf "resources.limits.memory is %s, but a MemoryBudget of %s with %s Workers%s%s needs %s. Raise the limit, remove it so that the chart sets it, or lower config.MemoryBudget."
      (include "transfer-worker.text" $limits.memory)
      (include "transfer-worker.setting" (list .Values.config "MemoryBudget") | default "64MiB")
      (include "transfer-worker.workers" .)
      (include "transfer-worker.hasGateway" . | empty | ternary "" " and a gateway")
      (include "transfer-worker.imageMemory" . | empty | ternary "" " and ImageMemory")
      $limit) -}}
  {{- end -}}
  {{- $limit = $limits.memory -}}
{{- else if and $requests.memory (gt (include "transfer-worker.quantityBytes" (list "resources.requests.memory" $requests.memory) | int64) $least) -}}
  {{- $limit = $requests.memory -}}
{{- end -}}
{{- $_ := set $resources "limits" (set $limits "memory" $limit) -}}
{{- $_ = set $resources "requests" (set $requests "memory" ($requests.memory | default $limit)) -}}
{{- toYaml $resources -}}
{{- end -}}
