#    0.00  create Pod within
#    0.25  create Pod effortless
#    0.57  create Pod over
#    1.12  create Pod high-over
#    1.53  create Pod high-within
#    2.08  create Pod critical
#   77.37  pressure begins
#  147.39  create Pod late-effortless
#  147.84  create Pod late-burstable
#  148.46  create Pod late-tolerant
#  148.85  create Pod late-critical
#  174.19  pressure ends
#  229.24  end of recording
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "within", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=10; sleep 86400 & wait"], "resources": {"requests": {"ephemeral-storage": "100Mi"}}}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "effortless", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=10; sleep 86400 & wait"]}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "over", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=80; sleep 86400 & wait"], "resources": {"requests": {"ephemeral-storage": "20Mi"}}}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "high-over", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=100; sleep 86400 & wait"], "resources": {"requests": {"ephemeral-storage": "20Mi"}}}], "priorityClassName": "high"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "high-within", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=10; sleep 86400 & wait"], "resources": {"requests": {"ephemeral-storage": "100Mi"}}}], "priorityClassName": "high"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "critical", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero of=/tmp/f bs=1M count=10; sleep 86400 & wait"]}], "priorityClassName": "system-node-critical"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-effortless", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-burstable", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"], "resources": {"requests": {"memory": "10Mi"}}}], "nodeName": "node-1"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-tolerant", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1", "tolerations": [{"operator": "Exists"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-critical", "namespace": "disk-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1", "priorityClassName": "system-node-critical"}}
