const { BehaviorSubject, catchError, combineLatest, filter, from, map, mergeMap, of, scan, take, throwError, toArray } = require("rxjs");

from([1, 2, 3, 4])
  .pipe(filter((n) => n > 1), map((n) => n * 2), mergeMap((n) => of(n, n)), scan((sum, n) => sum + n, 0), take(5), toArray())
  .subscribe((all) => console.log(all));
const state = new BehaviorSubject("a");
const subscription = combineLatest([state, of(1)]).subscribe({ next: (pair) => console.log(pair) });
state.next("b");
subscription.unsubscribe();
throwError(() => new Error("no")).pipe(catchError((error) => of(error.message))).subscribe((text) => console.log(text));
