import * as React from 'react'
import type { Request } from '../api.ts'
import type { Act } from './calls.ts'
import { Question } from './controls.tsx'

interface LeaveProps {
  act: Act
  request: (erase: boolean) => Request
  question: string
  /** The label of the box to tick. Without one, nothing is offered. */
  erasing: string | undefined
  children: string
}

/** A button that ends a login. It asks first, and offers to erase. */
export function Leave({ act, request, question, erasing, children }: LeaveProps): React.ReactNode {
  const [isAsking, setAsking] = React.useState(false)
  const [erase, setErase] = React.useState(false)
  const onAnswer = (isYes: boolean): void => {
    setAsking(false)
    setErase(false)
    if (isYes) void act(request(erase))
  }
  return (
    <>
      <button type="button" data-look="danger" onClick={() => setAsking(true)}>
        {children}
      </button>
      {isAsking && (
        <Question text={question} yes={children} look="danger" onAnswer={onAnswer}>
          {erasing && (
            <label className="wq-erase">
              <input type="checkbox" checked={erase} onChange={(event) => setErase(event.target.checked)} />
              {erasing}
            </label>
          )}
        </Question>
      )}
    </>
  )
}
