# Runs one pgweir job. It needs a Secret and a ConfigMap, both named pgweir:
#
#   kubectl create secret generic pgweir --from-literal=postgres=postgres://... --from-literal=kafka=HOST:9092
#   kubectl create configmap pgweir --from-file=job.sql=hourly_revenue.sql
#   kubectl apply -f deploy/kubernetes.yaml
#
# All state is in Postgres, so there is no volume to keep.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgweir
  labels: {app.kubernetes.io/name: pgweir}
spec:
  replicas: 1 # further replicas share the partitions
  # An edited job stops the instances that run the old file, so the two can't overlap.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: pgweir}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pgweir}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8081"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20 # the last commit gets 8
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pgweir
          image: pgweir:local # build it from the Dockerfile, and name your copy here
          args: [run, /job/job.sql, --name, hourly_revenue, --http, "0.0.0.0:8081"]
          env:
            - name: PGWEIR_POSTGRES
              valueFrom:
                secretKeyRef: {name: pgweir, key: postgres}
            - name: PGWEIR_KAFKA
              valueFrom:
                secretKeyRef: {name: pgweir, key: kafka}
          ports:
            - {name: http, containerPort: 8081}
          # /healthz fails on troubles that no restart mends, so it decides only readiness.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /icon.svg, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: job, mountPath: /job, readOnly: true}
      volumes:
        - name: job
          configMap: {name: pgweir}
---
# The page shows result rows and has no login, so only Prometheus' namespace may reach it.
# People can use: kubectl port-forward deployment/pgweir 8081
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pgweir
  labels: {app.kubernetes.io/name: pgweir}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pgweir}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: http
