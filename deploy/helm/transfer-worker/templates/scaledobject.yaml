{{- if .Values.keda.enabled -}}
{{- $keda := .Values.keda -}}
{{- $minReplicas := include "transfer-worker.minReplicas" . | int -}}
{{- if gt $minReplicas (int $keda.maxReplicas) -}}
  {{- fail "keda.minReplicas is above keda.maxReplicas. Lower the first, or raise the second." -}}
{{- end -}}
{{- $urls := dict -}}
{{- $unwatched := list -}}
{{- $batched := list -}}
{{- $unbatched := list -}}
{{- range $route, $queue := include "transfer-worker.queues" . | fromJson -}}
  {{- if regexMatch "(?i)^https?://" $queue -}}
    {{- /* Routes that share a queue share its trigger, which has the first one's name. */ -}}
    {{- $url := regexReplaceAll "/+$" $queue "" -}}
    {{- if not (has $url (values $urls)) -}}{{- $_ := set $urls $route $url -}}{{- end -}}
    {{- $settings := get (include "transfer-worker.group" (list $.Values.config "Routes") | fromJson) $route -}}
    {{- if include "transfer-worker.setting" (list $settings "Key") | lower | contains "{$batch}" -}}
      {{- $batched = append $batched $url -}}
    {{- else if ne (include "transfer-worker.setting" (list $settings "Action") | lower) "drop" -}}
      {{- $unbatched = append $unbatched $url -}}
    {{- end -}}
  {{- else -}}
    {{- $unwatched = append $unwatched $route -}}
  {{- end -}}
{{- end -}}
{{- if not $urls -}}
  {{- fail "keda.enabled needs a route under config whose Queue is an SQS URL. Add one, or use replicaCount." -}}
{{- else if and $unwatched (eq $minReplicas 0) (not (include "transfer-worker.hasGateway" .)) -}}
  {{- fail (printf "KEDA cannot see the queue of %s, whose messages would wait while there is no replica. Set keda.minReplicas to 1 or more." (join " and " $unwatched)) -}}
{{- end -}}
{{- $region := coalesce (include "transfer-worker.variable" (list . "AWS_REGION")) (include "transfer-worker.variable" (list . "AWS_DEFAULT_REGION")) "us-east-1" -}}
{{- $endpoint := include "transfer-worker.variable" (list . "AWS_ENDPOINT_URL_SQS") | default (include "transfer-worker.variable" (list . "AWS_ENDPOINT_URL")) -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- /* KEDA names its autoscaler keda-hpa-NAME, which must fit in 63 characters. */}}
  name: {{ include "transfer-worker.fullname" . | trunc 54 | trimAll "-" | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "transfer-worker.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "transfer-worker.fullname" . | quote }}
  minReplicaCount: {{ $minReplicas }}
  maxReplicaCount: {{ int $keda.maxReplicas }}
  pollingInterval: {{ int $keda.pollingInterval }}
  cooldownPeriod: {{ int $keda.cooldownPeriod }}
  {{- with $keda.behavior }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  triggers:
    {{- range $route, $url := $urls }}
    {{- /* The region and endpoint are found as in the worker's AwsEnvironment class. */}}
    {{- $origin := regexFind "^[^/]+//[^/]+" $url }}
    {{- $regionPattern := "[a-z]{2,4}(?:-[a-z]+)+-[0-9]+" }}
    {{- $regionOfHost := regexFind (printf `[/.](sqs(-fips)?\.%s\.|%s\.queue\.)` $regionPattern $regionPattern) $origin | regexFind $regionPattern }}
    - type: aws-sqs-queue
      name: {{ quote $route }}
      metadata:
        queueURL: {{ quote $url }}
        awsRegion: {{ $regionOfHost | default $region | quote }}
        {{- if or $endpoint (ne $origin (printf "https://sqs.%s.amazonaws.com" $regionOfHost)) }}
        awsEndpoint: {{ $endpoint | default $origin | quote }}
        {{- end }}
        {{- $hasBatches := has $url $batched }}
        {{- $usualLength := ternary (mul 4 (include "transfer-worker.workers" $)) 10000 (has $url $unbatched) }}
        queueLength: {{ $keda.messagesPerReplica | default $usualLength | int64 | quote }}
        {{- /* A message that is being worked on, or waits for a retry, is hidden, and still needs a replica. One in an open batch is no backlog. */}}
        scaleOnInFlight: {{ not $hasBatches | quote }}
        scaleOnDelayed: "true"
      authenticationRef:
        {{- $keda.authenticationRef | default (dict "name" (include "transfer-worker.fullname" $)) | toYaml | nindent 8 }}
    {{- end }}
{{- end }}
