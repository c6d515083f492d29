{{- if .Values.prometheusRule.enabled -}}
{{- if not .Values.serviceMonitor.enabled -}}
  {{- fail "prometheusRule.enabled needs serviceMonitor.enabled: the rules find this release's metrics by the labels that it gives them." -}}
{{- end -}}
{{- $groups := (.Files.Get "files/rules.yaml" | fromYaml).groups | required "The chart lacks a readable files/rules.yaml." -}}
{{- $thresholds := dict -}}
{{- range $name, $value := .Values.slo -}}
  {{- $_ := set $thresholds (printf "transfer:slo:%s" (snakecase $name)) $value -}}
{{- end -}}

{{- /* Each rule reads and records only this release's series, so releases share no threshold and no alert. */ -}}
{{- $release := dict "namespace" .Release.Namespace "job" (include "transfer-worker.fullname" .) -}}
{{- $matchers := printf "namespace=%q, job=%q" $release.namespace $release.job -}}
{{- $metric := `\b(transfer[_:][\w:]+|dotnet_\w+|up)\b` -}}

{{- range $groups -}}
  {{- range $rule := .rules -}}
    {{- $scoped := regexReplaceAll $metric $rule.expr (printf "${1}{%s}" $matchers) | replace (printf "%s}{" $matchers) (printf "%s, " $matchers) -}}
    {{- $_ := set $rule "expr" $scoped -}}
    {{- $_ = set $rule "labels" (merge (deepCopy $release) ($rule.labels | default dict)) -}}
    {{- with get $thresholds ($rule.record | default "") -}}
      {{- $_ = set $rule "expr" (printf "vector(%s)" (toJson .)) -}}
    {{- end -}}
    {{- if and $.Values.prometheusRule.runbookUrl (dig "annotations" "runbook_url" "" $rule) -}}
      {{- $_ = set $rule.annotations "runbook_url" (print $.Values.prometheusRule.runbookUrl (regexFind "#.*" $rule.annotations.runbook_url)) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "transfer-worker.metadata" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
