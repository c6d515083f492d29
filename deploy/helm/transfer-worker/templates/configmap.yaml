{{- include "transfer-worker.check" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "transfer-worker.metadata" (list . dict) | nindent 2 }}
data:
  transfer-worker.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
