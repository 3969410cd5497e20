#    0.00  create Pod exits-143
#    0.18  create Pod ignores-term
#   75.40  pressure begins
#  105.40  pressure ends
#  435.40  end of recording
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "exits-143", "namespace": "memory-pressure-exits"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap 'exit 143' TERM; dd if=/dev/zero bs=20M count=1 | sleep 86400 & wait"]}]}}
---
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ignores-term", "namespace": "memory-pressure-exits"}, "spec": {"containers": [{"name": "main", "image": "example.com/busybox:1", "command": ["sh", "-c", "trap '' TERM; dd if=/dev/zero bs=10M count=1 | sleep 86400 & wait"]}]}}
