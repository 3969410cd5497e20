#    0.00  create Pod stays
#    0.22  create Pod never
#    0.56  create Pod onfailure
#    0.85  create Pod init
#   13.21  power off
#   30.28  power on
#   33.29  kubelet start
#   48.29  end of recording
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "stays", "namespace": "reboot"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "never", "namespace": "reboot"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "restartPolicy": "Never"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "onfailure", "namespace": "reboot"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "restartPolicy": "OnFailure"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "init", "namespace": "reboot"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "initContainers": [{"name": "i", "image": "example.com/busybox:1", "command": ["sleep", "2"]}]}}
