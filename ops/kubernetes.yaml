# One pipeline. Its replicas share the partitions. docs/install.md says how to make the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-clean
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: orders-clean
  template:
    metadata:
      labels:
        app.kubernetes.io/name: orders-clean
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A service named wasmill would otherwise set variables that begin with WASMILL_.
      enableServiceLinks: false
      # Longer than --shutdown-timeout (25 s), so that what is in flight is committed.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: wasmill
          image: orders-clean:1
          args: [run, pipeline.toml, --listen, "0.0.0.0:9464", --log-format, json]
          # For each ${VAR} in pipeline.toml.
          envFrom:
            - secretRef:
                name: orders-clean
                optional: true
          ports:
            - name: http
              containerPort: 9464
          # It stays 200 while Kafka is down, which a restart would not mend.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # The CPU limit sets the number of workers. Compiling a Python module is what needs the most memory.
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { cpu: "2", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: cache
              mountPath: /var/cache/wasmill
      volumes:
        - name: cache
          emptyDir: {}
