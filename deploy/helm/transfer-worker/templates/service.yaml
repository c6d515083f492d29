apiVersion: v1
kind: Service
metadata:
  {{- include "transfer-worker.metadata" (list . dict) | nindent 2 }}
spec:
  clusterIP: None
  {{- /* A pod is unready while SQS or S3 is down, which is when its metrics matter most. */}}
  publishNotReadyAddresses: true
  selector:
    {{- include "transfer-worker.selectorLabels" . | nindent 4 }}
  ports:
    - name: operations
      port: 9464
      targetPort: operations
