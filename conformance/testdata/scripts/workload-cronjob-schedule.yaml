# The schedules and time zones of a CronJob.
- object:
    apiVersion: batch/v1
    kind: CronJob
    metadata: {name: a}
    spec:
      suspend: true
      schedule: "0 0 * * *"
      jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}}}
- {name: none, try: {spec.schedule: null}}
- {name: ranges and names, try: {spec.schedule: "*/5 1-3,7 ? jan MON-fri"}}
- {name: descriptor, try: {spec.schedule: "@hourly"}}
- {name: interval, try: {spec.schedule: "@every 90s"}}
- {name: never due, try: {spec.schedule: 0 0 31 2 *}}
- {name: six fields, try: {spec.schedule: 0 0 0 * * *}}
- {name: out of range, try: {spec.schedule: 60 * * * *}}
- {name: seventh day, try: {spec.schedule: 0 0 * * 7}}
- {name: a word, try: {spec.schedule: x * * * *}}
- {name: unknown descriptor, try: {spec.schedule: "@reboot"}}
- {name: zone inside, try: {spec.schedule: CRON_TZ=UTC 0 0 * * *}}
- {name: zone twice, try: {spec.schedule: TZ=UTC 0 0 * * *, spec.timeZone: UTC}}
- {name: unknown zone inside, try: {spec.schedule: TZ=Mars 0 0 * * *}}
- {name: zone, try: {spec.timeZone: Europe/Paris}}
- {name: offset zone, try: {spec.timeZone: Etc/GMT+1}}
- {name: empty zone, try: {spec.timeZone: ""}}
- {name: local zone, try: {spec.timeZone: local}}
- {name: unknown zone, try: {spec.timeZone: Mars/Olympus}}
- {name: malformed zone, try: {spec.timeZone: Europe//Paris}}
- {name: zone with a space, try: {spec.timeZone: New York}}
