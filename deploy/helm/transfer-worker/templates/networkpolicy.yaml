{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "transfer-worker.metadata" (list . dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "transfer-worker.releaseLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty "from" would admit everybody. */}}
  {{- with .Values.networkPolicy.ingressFrom }}
  ingress:
    - ports:
        - { protocol: TCP, port: 9464 }
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  egress:
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    {{- with .Values.networkPolicy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    {{- $ports := list "80" "443" }}
    {{- range regexFindAll `://[^/"?# ]*:[1-9][0-9]{0,4}[/"?#]` (list .Values.config .Values.env | toJson) -1 }}
      {{- $ports = append $ports (regexReplaceAll "^.*:([0-9]+).$" . "${1}") }}
    {{- end }}
    - ports:
        {{- range uniq $ports }}
        - { protocol: TCP, port: {{ . }} }
        {{- end }}
    {{- end }}
{{- end }}
