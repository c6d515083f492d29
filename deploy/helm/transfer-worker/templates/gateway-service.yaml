{{- if .Values.gateway.service.enabled -}}
{{- include "transfer-worker.checkGateway" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "transfer-worker.gatewayMetadata" (list . .Values.gateway.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.gateway.service.type }}
  selector:
    {{- include "transfer-worker.selectorLabels" . | nindent 4 }}
  ports:
    - name: gateway
      port: {{ include "transfer-worker.gatewayServicePort" . }}
      targetPort: gateway
      appProtocol: {{ (include "transfer-worker.gatewayAddress" . | fromJson).scheme }}
{{- end }}
