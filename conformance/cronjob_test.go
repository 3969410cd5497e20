package conformance

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedbatchv1 "k8s.io/client-go/kubernetes/typed/batch/v1"
	"sigs.k8s.io/yaml"
)

const oneDay = 24 * time.Hour

// A cronRun is a CronJob whose runs fall due when the scenario says, by being in the past.
type cronRun struct {
	*session
	name  string
	today time.Time
}

func (s *session) cronJobs() typedbatchv1.CronJobInterface { return s.client.BatchV1().CronJobs(s.ns) }

// createCronJob makes one that, unless the fields give a schedule, is not due for months.
func (s *session) createCronJob(name, fields string) cronRun {
	c := cronRun{s, name, time.Now().UTC().Truncate(oneDay)}
	cronJob := &batchv1.CronJob{ObjectMeta: named(name), Spec: batchv1.CronJobSpec{Schedule: c.yearly(90), JobTemplate: batchv1.JobTemplateSpec{Spec: jobSpec(name, "")}}}
	check(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &cronJob.Spec))
	must(s.cronJobs().Create(s.ctx, cronJob, createOpts))
	return c
}

func (c cronRun) get() *batchv1.CronJob { return must(c.cronJobs().Get(c.ctx, c.name, getOpts)) }

func (c cronRun) ago(days int) time.Time { return c.today.AddDate(0, 0, -days) }

func (c cronRun) yearly(daysAgo int) string { return c.ago(daysAgo).Format("0 0 2 1 *") }

func (c cronRun) job(daysAgo int) jobRun {
	return jobRun{c.session, fmt.Sprint(c.name, "-", c.ago(daysAgo).Unix()/60)}
}

func (c cronRun) patch(patch string, subresources ...string) {
	must(c.cronJobs().Patch(c.ctx, c.name, types.MergePatchType, must(yaml.YAMLToJSON([]byte(patch))), patchOpts, subresources...))
}

func (c cronRun) lastRan(daysAgo int) {
	c.patch(`status: {lastScheduleTime: "`+c.ago(daysAgo).Format(time.RFC3339)+`"}`, "status")
}

// due has a run be due since some days ago. Each must be later than the one before.
func (c cronRun) due(daysAgo int) {
	c.patch(`spec: {schedule: "` + c.yearly(daysAgo) + `"}`)
	c.settle()
	c.lastRan(daysAgo + 1)
	c.quietJobs()
}

// finish ends the one pod that is pending.
func (c cronRun) finish(code int32) {
	j := jobRun{c.session, c.name}
	j.exit(j.pending(), code)
	c.quietJobs()
}

var scheduledMinute = regexp.MustCompile(`-\d{8}\b`)

// state notes the status, the Jobs and the events, with the minute in a Job's name as days before today.
func (c cronRun) state(label string) {
	c.quietJobs()
	first, status := len(c.lines), c.get().Status
	c.notef("%s: has succeeded %t", label, status.LastSuccessfulTime != nil)
	if last := status.LastScheduleTime; last != nil {
		c.notef("  last scheduled %d days ago", c.today.Sub(last.Time)/oneDay)
	}
	for _, ref := range status.Active {
		c.notef("  active %s", ref.Name)
	}
	for _, job := range must(c.jobs().List(c.ctx, listOpts)).Items {
		c.notef("  job %s: %d active, %d succeeded, %d failed", job.Name, job.Status.Active, job.Status.Succeeded, job.Status.Failed)
	}
	c.notef("  %d pods", len(c.podsOf(c.name)))
	c.events("CronJob", c.name)
	c.countDays(first)
}

func (c cronRun) countDays(firstLine int) {
	for i := firstLine; i < len(c.lines); i++ {
		c.lines[i] = scheduledMinute.ReplaceAllStringFunc(c.lines[i], func(minute string) string {
			return fmt.Sprintf("-(%g days ago)", c.today.Sub(time.Unix(60*int64(must(strconv.Atoi(minute[1:]))), 0)).Hours()/24)
		})
	}
}

func cronJobRun(s *session) {
	c := s.createCronJob("cron", "jobTemplate: {metadata: {name: unused, labels: {team: a}, annotations: {note: b}, finalizers: [example.com/unused]}}")
	c.state("created")
	c.due(5)
	show(s, "its Job", batchv1.JobTemplateSpec{ObjectMeta: c.job(5).get().ObjectMeta})
	show(s, "status", c.get().Status)
	c.countDays(0)
	c.finish(0)
	c.state("done")
	s.notef("as of its completion: %t", c.get().Status.LastSuccessfulTime.Equal(c.job(5).get().Status.CompletionTime))
}

func cronJobOnTime(s *session) {
	c := s.createCronJob("cron", `schedule: "* * * * *"`)
	s.awaitSlowly("a run", func() bool { return len(c.get().Status.Active) > 0 })
	status := c.get().Status
	job, due := jobRun{s, status.Active[0].Name}.get(), status.LastScheduleTime.UTC()
	s.notef("due at second %d, created %s late", due.Second(), job.CreationTimestamp.Sub(due).Truncate(5*time.Second))
	s.notef("named for it %t, annotated with it %t", job.Name == fmt.Sprint("cron-", due.Unix()/60),
		job.Annotations[batchv1.CronJobScheduledTimestampAnnotation] == due.Format(time.RFC3339))
}

func cronJobAllow(s *session) {
	c := s.createCronJob("cron", "")
	c.due(9)
	c.due(7)
	c.state("two runs")
	c.job(9).delete(metav1.DeletePropagationBackground)
	c.state("the first deleted")
	c.patch(`spec: {schedule: "` + c.yearly(3) + `"}`)
	c.state("a new schedule, by which a run was missed")
	c.patch(`metadata: {labels: {any: change}}`)
	c.state("its next sync")
}

func cronJobForbid(s *session) {
	c := s.createCronJob("cron", "concurrencyPolicy: Forbid")
	c.due(9)
	c.due(7)
	c.state("a second run is due")
	c.finish(0)
	c.state("the first has ended")
}

func cronJobReplace(s *session) {
	c := s.createCronJob("cron", "concurrencyPolicy: Replace")
	c.due(9)
	c.due(7)
	c.state("a second run is due")
}

func cronJobMissed(s *session) {
	c := s.createCronJob("cron", "suspend: true, startingDeadlineSeconds: 3600")
	c.due(5)
	c.state("suspended")
	c.patch("spec: {suspend: false}")
	c.state("resumed, too late")
	c.patch("spec: {startingDeadlineSeconds: 864000}")
	c.state("with ten days to start")

	first, fifth := c.ago(1).Format("2"), c.ago(5).Format("2")
	c = s.createCronJob("often", `schedule: "0 0 `+first+","+fifth+` * *"`)
	c.lastRan(20)
	c.state("two missed")
	c = s.createCronJob("daily", `schedule: "@daily"`)
	c.lastRan(200)
	c.state("two hundred missed")
	s.createCronJob("never", `schedule: "0 0 31 2 *"`).state("never due")
}

func cronJobHistory(s *session) {
	c := s.createCronJob("cron", "successfulJobsHistoryLimit: 1, jobTemplate: {spec: {backoffLimit: 0}}")
	for i, code := range []int32{1, 0, 1, 0} {
		c.due(20 - 2*i)
		c.finish(code)
	}
	c.state("two failures and two successes")
	c.patch("spec: {successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0}")
	c.due(2)
	c.finish(0)
	c.state("no history")
}

func cronJobZones(s *session) {
	for i, fields := range []string{
		`schedule: "30 2 15 7 *", timeZone: America/New_York`, `schedule: "30 2 15 2 *", timeZone: America/New_York`,
		`schedule: "0 0 15 7 *", timeZone: Asia/Kathmandu`, `schedule: "0 0 15 7 *", timeZone: Etc/UTC`,
	} {
		c := s.createCronJob(fmt.Sprint("cron", i), fields)
		c.lastRan(400)
		s.await("a run", func() bool { return len(c.get().Status.Active) > 0 })
		status := c.get().Status
		annotation := jobRun{s, status.Active[0].Name}.get().Annotations[batchv1.CronJobScheduledTimestampAnnotation]
		s.notef("%s: due %s, annotated %s", fields, status.LastScheduleTime.UTC().Format("Jan 2 15:04"), annotation[len("2000-"):])
	}
}

func cronJobStrays(s *session) {
	c := s.createCronJob("cron", "concurrencyPolicy: Forbid")
	manual := &batchv1.Job{ObjectMeta: named("manual"), Spec: jobSpec("cron", "")}
	manual.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(c.get(), batchv1.SchemeGroupVersion.WithKind("CronJob"))}
	must(s.jobs().Create(s.ctx, manual, createOpts))
	c.state("a Job made by hand")
	c.finish(0)
	c.state("it has ended")
	must(s.jobs().Create(s.ctx, &batchv1.Job{ObjectMeta: named(c.job(9).name), Spec: jobSpec("other", "")}, createOpts))
	c.due(9)
	c.state("another Job has the name")
}
