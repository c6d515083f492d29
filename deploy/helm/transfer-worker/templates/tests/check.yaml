apiVersion: v1
kind: Pod
metadata:
  name: {{ include "transfer-worker.fullname" . }}-check
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "transfer-worker.podLabels" (list . "check") | nindent 4 }}
  annotations:
    {{- /* The pod stays when it ends, so that "helm test --logs" can read it. */}}
    {{- merge (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation") (.Values.podAnnotations | default dict) | toYaml | nindent 4 }}
spec:
  {{- include "transfer-worker.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: check
      args: [check]
      {{- include "transfer-worker.container" . | nindent 6 }}
