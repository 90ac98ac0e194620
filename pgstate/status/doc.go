// Package status reads what jobs are doing, for the commands status and try and for the web
// page. It takes no job's lock. It also makes the throwaway database of a trial.
package status
