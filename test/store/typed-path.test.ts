import { posix, win32 } from 'node:path'
import { expect, it } from 'vitest'
import { expandPath } from '../../lib/store/typed-path.ts'

const home = 'C:\\Users\\张 三'
const env = { USERPROFILE: home, UserName: '张 三', SystemDrive: 'C:', HOMEDRIVE: 'C:', HOMEPATH: '\\Users\\张 三' }
const windows = { path: win32, home, env: { ...env, API_KEY: 'sk-secret' } }

it.each([
  ['C:', 'C:\\'],
  ['c:', 'C:\\'],
  ['D:\\', 'D:\\'],
  ['Ｄ：', 'D:\\'],
  ['c:项目', 'C:\\项目'],
  ['d：＼项目＼报告', 'D:\\项目\\报告'],
  ['D：／项目／报告', 'D:\\项目\\报告'],
  ['"D:\\我的 项目"', 'D:\\我的 项目'],
  [' “ D:\\我的 项目 ”\r\n', 'D:\\我的 项目'],
  ['”D:“', 'D:\\'],
  ['「D:\\项目（旧）」', 'D:\\项目（旧）'],
  ['\ufeff\u202aD:\\项目\u202c', 'D:\\项目'],
  ['%USERPROFILE%', home],
  ['"%userprofile%\\Desktop"', `${home}\\Desktop`],
  ['％ＵＳＥＲＰＲＯＦＩＬＥ％＼Desktop', `${home}\\Desktop`],
  ['C:\\Users\\%USERNAME%', home],
  ['%HOMEDRIVE%%HOMEPATH%', home],
  ['%SystemDrive%', 'C:\\'],
  ['～＼Desktop', `${home}\\Desktop`],
  ['＼＼nas＼共享', '\\\\nas\\共享\\'],
  ['..＼别处', 'C:\\别处'],
  ['D:\\50%到80%', 'D:\\50%到80%'],
  ['%API_KEY%', 'C:\\work\\%API_KEY%'],
])('on Windows, %j is %s', (typed, expected) => {
  expect(win32.resolve('C:\\work', expandPath(typed, windows))).toBe(expected)
})

it.each([
  ['“～／我的 项目”', '/home/lin/我的 项目'],
  ['~', '/home/lin'],
  ['~lin', '~lin'],
  ['a：b＼c', 'a：b＼c'],
  ['%HOME%', '%HOME%'],
])('elsewhere, %j is %s', (typed, expected) => {
  expect(expandPath(typed, { path: posix, home: '/home/lin', env: { HOME: '/home/lin' } })).toBe(expected)
})
