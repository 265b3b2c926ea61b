# Two pods, and a Service for one. `make demo` and the lab scenarios fill in the words in capitals.
apiVersion: v1
kind: Pod
metadata: {name: server, labels: {app: server}}
spec:
  nodeName: SERVER_NODE
  containers:
  - name: server
    image: IMAGE
    command: [sh, -c, "mkdir /www; echo hello from SERVER_NODE >/www/index.html; exec httpd -f -p 8080 -h /www"]
---
apiVersion: v1
kind: Service
metadata: {name: server}
spec:
  selector: {app: server}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  nodeName: CLIENT_NODE
  containers:
  - {name: client, image: IMAGE, command: [sleep, "100000"]}
