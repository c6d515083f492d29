apiVersion: v2
name: transfer-worker
description: Moves what an SQS queue points at into S3, in fixed memory
type: application
version: 0.1.0
appVersion: "0.1.0"
# The disruption budget's unhealthyPodEvictionPolicy needs 1.27.
kubeVersion: ">=1.27.0-0"
keywords: [sqs, s3, keda]
