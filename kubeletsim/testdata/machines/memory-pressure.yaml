#    0.00  create Pod within
#    0.29  create Pod effortless
#    0.55  create Pod over
#    0.82  create Pod high-over
#    1.28  create Pod high-within
#    1.71  create Pod critical
#   77.13  pressure begins
#  147.13  create Pod late-effortless
#  147.46  create Pod late-burstable
#  147.75  create Pod late-tolerant
#  148.01  create Pod late-critical
#  173.38  pressure ends
#  228.38  end of recording
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "within", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=10M count=1 | sleep 86400 & wait"], "resources": {"requests": {"memory": "100Mi"}}}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "effortless", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=10M count=1 | sleep 86400 & wait"]}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "over", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=80M count=1 | sleep 86400 & wait"], "resources": {"requests": {"memory": "20Mi"}}}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "high-over", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=100M count=1 | sleep 86400 & wait"], "resources": {"requests": {"memory": "20Mi"}}}], "priorityClassName": "high"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "high-within", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=10M count=1 | sleep 86400 & wait"], "resources": {"requests": {"memory": "100Mi"}}}], "priorityClassName": "high"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "critical", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; dd if=/dev/zero bs=10M count=1 | sleep 86400 & wait"]}], "priorityClassName": "system-node-critical"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-effortless", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-burstable", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"], "resources": {"requests": {"memory": "10Mi"}}}], "nodeName": "node-1"}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-tolerant", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1", "tolerations": [{"operator": "Exists"}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "late-critical", "namespace": "memory-pressure"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 0' TERM; sleep 86400 & wait"]}], "nodeName": "node-1", "priorityClassName": "system-node-critical"}}
