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
  {{- $gatewayFrom := and (include "transfer-worker.hasGateway" .) .Values.networkPolicy.gatewayFrom }}
  {{- if or .Values.networkPolicy.ingressFrom $gatewayFrom }}
  ingress:
    {{- with .Values.networkPolicy.ingressFrom }}
    - ports:
        - { protocol: TCP, port: 9464 }
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- with $gatewayFrom }}
    - ports:
        - { protocol: TCP, port: {{ include "transfer-worker.gatewayPort" $ }} }
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- end }}
  egress:
    - ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    {{- with .Values.networkPolicy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    {{- $ports := list "80" "443" }}
    {{- $settings := list .Values.env }}
    {{- range $name, $value := .Values.config }}
      {{- if ne (lower $name) "gateway" }}{{ $settings = prepend $settings $value }}{{ end }}
    {{- end }}
    {{- range $scheme, $port := dict "sftp" "22" "smb" "445" }}
      {{- if regexMatch (printf `(?i)"%s://([^/"]*@)?[^/":@]+[/"]` $scheme) (toJson $settings) }}{{ $ports = append $ports $port }}{{ end }}
    {{- end }}
    {{- range regexFindAll `://[^/"?# ]*:[1-9][0-9]{0,4}[/"?#]` (toJson $settings) -1 }}
      {{- $ports = append $ports (regexReplaceAll "^.*:([0-9]+).$" . "${1}") }}
    {{- end }}
    - ports:
        {{- range uniq $ports }}
        - { protocol: TCP, port: {{ . }} }
        {{- end }}
    {{- end }}
{{- end }}
