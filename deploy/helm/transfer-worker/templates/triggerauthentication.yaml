{{- if and .Values.keda.enabled (not .Values.keda.authenticationRef) -}}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "transfer-worker.metadata" (list . dict) | nindent 2 }}
spec:
  {{- with .Values.keda.credentialsSecret }}
  secretTargetRef:
    - { parameter: awsAccessKeyID, name: {{ quote . }}, key: AWS_ACCESS_KEY_ID }
    - { parameter: awsSecretAccessKey, name: {{ quote . }}, key: AWS_SECRET_ACCESS_KEY }
  {{- else }}
  podIdentity:
    provider: aws
    identityOwner: {{ .Values.keda.identityOwner }}
  {{- end }}
{{- end }}
